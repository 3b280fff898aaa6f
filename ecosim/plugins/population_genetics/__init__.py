"""The plugins of the textbook worlds: allele frequencies, the breeder's equation, and hawks and doves."""
