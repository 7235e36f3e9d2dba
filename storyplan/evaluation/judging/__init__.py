"""Human evaluation: blind pairs go out, and votes come back."""
