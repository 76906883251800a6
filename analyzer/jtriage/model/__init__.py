"""The frozen values that pass between stages. Imports nothing else of jtriage."""
