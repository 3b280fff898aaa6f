"""These plugins measure a run without changing its course: energy budgets, pedigrees and heritability."""
