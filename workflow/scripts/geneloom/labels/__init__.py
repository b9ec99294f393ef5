"""The groups and annotations that a user gives, matched to the features of a table."""
