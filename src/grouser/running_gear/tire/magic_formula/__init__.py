"""Tires from Magic Formula property files (.tir). Only a vehicle that has one imports this."""
