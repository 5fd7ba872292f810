"""One file a pass. `pipelines` puts them in order."""
