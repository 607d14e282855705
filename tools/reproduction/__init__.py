"""Trains and evaluates the rows of the accuracy tables. tools/reproduce runs it."""
