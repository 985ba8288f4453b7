"""Code shared by the notebooks on paper 2 (Ramos and Macau)."""
