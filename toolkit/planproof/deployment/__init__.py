"""Starts the services, and checks a running deployment."""
