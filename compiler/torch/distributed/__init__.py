"""Calls on DTensors: where each rank's part lies, the messages, and the rounds of a plan."""
