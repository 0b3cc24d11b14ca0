"""Readers that turn other tools' house files into Houses."""
