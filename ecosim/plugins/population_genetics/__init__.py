"""These plugins make the textbook worlds: allele frequencies, the breeder's equation, and hawks and doves."""
