"""A tree of photos to one result a bracket: survey, group, plan, run, and show."""
