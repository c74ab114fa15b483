"""The library: what `import wosr_kg` offers."""
