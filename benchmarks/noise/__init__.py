"""Which alerts of a noisy shift Relay wakes a person for."""
