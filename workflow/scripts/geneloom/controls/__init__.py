"""Blanks and mocks, and the contaminants that blanks reveal."""
