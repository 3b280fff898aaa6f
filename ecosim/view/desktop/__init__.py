"""The window itself: opening it, its loop and its pace, and keeping it alive."""
