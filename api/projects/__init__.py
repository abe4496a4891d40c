"""Projects, their people, vocabularies and jobs."""
