"""The colors and the typeface of every picture and page. No color is ever a thing's only sign."""

# Okabe and Ito's palette (2008), which people with any common color blindness can tell apart.
BLUE, ORANGE, GREEN, PINK = "#0072b2", "#e69f00", "#009e73", "#cc79a7"
SKY, RED, YELLOW, BLACK = "#56b4e9", "#d55e00", "#f0e442", "#000000"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, BLACK, YELLOW)

INK, MUTED, GRAY, RULE, WASH = "#1c2430", "#5b6675", "#9aa3af", "#d9dee5", "#f4f6f8"
# For what has no color of its own. To many eyes GRAY is the palette's pink.
SLATE = "#555555"
# RED, dark enough for text.
RUST = "#b34700"

SANS_SERIF = "-apple-system, 'Segoe UI', Roboto, 'Liberation Sans', system-ui, sans-serif"
