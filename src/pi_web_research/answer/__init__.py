"""An answer as a tree of statements: parsing it, changing it, and writing it out."""
