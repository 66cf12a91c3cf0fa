"""Checking an answer's statements: rules catch what they can prove, and a judge reads the rest."""
