"""People, projects, vocabularies and jobs."""
