"""Trained models, kept in the database so that every host of a service has them."""
