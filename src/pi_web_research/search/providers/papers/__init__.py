"""The provider `papers`: scholarly search in OpenAlex and Europe PMC."""
