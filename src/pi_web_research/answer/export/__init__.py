"""A whole report as a document for a person, in Markdown or HTML."""
