"""Reading a page in a real browser, which has no network of its own: we make each request."""
