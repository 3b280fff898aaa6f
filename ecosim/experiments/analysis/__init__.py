"""The statistics behind a report: effects of settings, selection against drift, and claims."""
