"""`reflexnb doctor`. It must run with packages missing, so each check imports what it needs."""
