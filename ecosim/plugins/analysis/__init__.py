"""Plugins that measure a run and do not change its course: energy budgets, pedigrees and heritability."""
