"""Human review: a blind sheet out, and scores and agreement back."""
