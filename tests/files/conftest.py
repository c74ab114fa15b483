import zipfile
from xml.sax.saxutils import escape

import pytest

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def xlsx(tmp_path):
    """Write a workbook. Each sheet maps a cell's place, such as "B2", to its value."""

    def cell(place, value):
        if isinstance(value, str) and value.startswith("#"):
            return f'<c r="{place}" t="e"><v>{value}</v></c>'
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f'<c r="{place}"><v>{value}</v></c>'

    def links(kind, targets):
        listed = "".join(
            f'<Relationship Id="r{number}" Type="{RELATIONS}/{kind}" Target="{target}"/>'
            for number, target in enumerate(targets)
        )
        return f"<Relationships>{listed}</Relationships>"

    def xlsx(*sheets, after=""):
        path, numbers = tmp_path / "book.xlsx", range(len(sheets))
        names = "".join(f'<sheet name="S{n}" sheetId="{n + 1}" r:id="r{n}"/>' for n in numbers)
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
            book.writestr("_rels/.rels", links("officeDocument", ["xl/workbook.xml"]))
            book.writestr(
                "xl/workbook.xml",
                f'<workbook xmlns="{MAIN}" xmlns:r="{RELATIONS}"><sheets>{names}</sheets></workbook>',
            )
            book.writestr(
                "xl/_rels/workbook.xml.rels", links("worksheet", [f"worksheets/{n}.xml" for n in numbers])
            )
            for number, sheet in enumerate(sheets):
                rows = "".join(f"<row>{cell(*item)}</row>" for item in sheet.items())
                book.writestr(
                    f"xl/worksheets/{number}.xml",
                    f'<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData>{after}</worksheet>',
                )
        return path

    return xlsx
