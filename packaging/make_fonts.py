#!/usr/bin/env python3
"""Rebuild assets/fonts from Debian's fonts-inter package. Needs the PyPI package fonttools.

egui cannot switch OpenType features, so tabular figures are made the default here,
and the ligatures that would rewrite operator names ("->", "3x4") are dropped.
"""

from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont

SOURCE = Path("/usr/share/fonts/opentype/inter")
TARGET = Path(__file__).resolve().parent.parent / "assets" / "fonts"


def tabular_glyphs(font: TTFont) -> dict[str, str]:
    table = font["GSUB"].table
    feature = next(record.Feature for record in table.FeatureList.FeatureRecord if record.FeatureTag == "tnum")
    parts = [part for index in feature.LookupListIndex for part in table.LookupList.Lookup[index].SubTable]
    return {plain: tabular for part in parts for plain, tabular in part.mapping.items()}


def main() -> None:
    for name in ("Inter-Regular.otf", "Inter-SemiBold.otf"):
        font = TTFont(SOURCE / name, recalcTimestamp=False)
        tabular = tabular_glyphs(font)
        for table in font["cmap"].tables:
            digits = {code: glyph for code, glyph in table.cmap.items() if chr(code) in "0123456789"}
            table.cmap.update({code: tabular.get(glyph, glyph) for code, glyph in digits.items()})
        subsetter = subset.Subsetter(subset.Options(layout_features=["kern", "mark"], name_IDs=["*"]))
        subsetter.populate(unicodes=[code for code in font.getBestCmap() if code < 0xE000])
        subsetter.subset(font)
        font.save(TARGET / name)


if __name__ == "__main__":
    main()
