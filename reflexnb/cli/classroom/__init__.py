"""What `reflexnb serve --roster` adds: a key and a quota for each student, and a live page."""
