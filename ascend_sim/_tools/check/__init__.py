"""`check`: runs operator folders under the sanitizer, on calls that it works out itself."""
