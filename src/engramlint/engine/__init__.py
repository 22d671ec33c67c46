"""Settings, plugins, and the run that turns an archive into a report."""
