"""A manual's pages, as PDF or SVG."""
