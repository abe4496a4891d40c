def list_paths(project_id):
    """Everything under /api/ that grows with a project."""
    views = ("all", "recent", "assigned", "queue", "copies", "bin")
    filtered = ["scans/?", "scans/?search=7&", "scans/?status=open&", "scans/facets/?", "scenes/?", "jobs/?"]
    filtered += [
        "manuals/?",
        "manuals/?search=7&",
        "work/?search=7&",
        "work/?assignee=-&",
        "work/?assignee=admin&",
    ]
    filtered += ["captures/?"]
    filtered += [f"work/?view={view}&" for view in views]
    own = [f"projects/{project_id}/{what}/" for what in ("members", "vocabulary", "dashboard")]
    return ["projects/", *(f"{path}project={project_id}" for path in filtered), *own]
