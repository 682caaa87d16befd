"""How people discount the future, plan and choose."""
