"""What a user has built in a workbook outlives a run."""

import io
import re
import zipfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.drawing.image import Image as Drawing
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table, TableFormula
from PIL import Image

from tests.library.colours import write_video
from tests.library.sheets import column, read, retell
from vtg_tf.library.view import open_sheet

WORKSHEET = "xl/worksheets/sheet1.xml"


def parts(path="sheet.xlsx"):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repack(changed):
    before = parts()
    with zipfile.ZipFile("sheet.xlsx", "w") as archive:
        for name, content in (before | changed).items():
            archive.writestr(name, content)


@pytest.fixture
def book(vtg, footage):
    vtg("analyze", footage, "--out=sheet.xlsx")
    write_video("footage/x.mp4", ["green"])
    return openpyxl.load_workbook("sheet.xlsx")


def run(vtg, *flags):
    done = vtg("analyze", "footage", "--out=sheet.xlsx", *flags)
    assert done.code == 0, done.err
    return openpyxl.load_workbook("sheet.xlsx")


def test_charts_pictures_styles_and_stored_values_stay(vtg, book, monkeypatch):
    sheet = book["Videos"]
    book.create_sheet("Notes")["A1"] = "mine"
    sheet["N1"], sheet["N2"], sheet["C3"] = "twice", "=B2*2", '=UPPER("mine")'
    sheet["O2"], sheet["N5"], sheet["N6"], sheet["N7"] = "=LEN($C2)", "=B5*2", "=B6*2", "=B7*2"
    sheet["D2"].font = sheet["A900"].font = openpyxl.styles.Font(italic=True)
    (chart := BarChart()).add_data(Reference(sheet, 2, 1, 2, 4))
    sheet.add_chart(chart, "P2")
    Image.new("RGB", (4, 4)).save(picture := io.BytesIO(), "PNG")
    sheet.add_image(Drawing(picture), "P20")
    book.save("sheet.xlsx")
    text = re.sub(rb"(</f>)<v ?(/>|></v>)", rb"\1<v>8</v>", parts()[WORKSHEET])
    repack({WORKSHEET: text, "customXml/item1.xml": b"<mine/>"})
    before = parts()

    retell(monkeypatch, title="New", caption="A_x0041_ <b> & c")
    sheet, after = run(vtg, "--model=new")["Videos"], parts()
    changed = {name for name in before if after[name] != before[name]}
    assert changed <= {WORKSHEET, "xl/workbook.xml", "xl/charts/chart1.xml"}
    assert b"$B$1:$B$5" in after["xl/charts/chart1.xml"]
    assert b"<drawing " in after[WORKSHEET] and b"A_x005F_x0041_ &lt;b&gt;" in after[WORKSHEET]
    assert column("sheet.xlsx", "title")[:4] == ["New", '=UPPER("mine")', "New", "New"]
    assert sheet["D2"].font.italic and sheet["N2"].value == "=B2*2"
    stored = openpyxl.load_workbook("sheet.xlsx", data_only=True)["Videos"]
    assert [stored[at].value for at in ("N2", "N6", "O2", "N5")] == [8, 8, None, None]
    with open_sheet("sheet.xlsx") as opened:
        assert [row.edited for row in opened.rows()] == [set(), {"title"}, set(), set()]
        assert next(opened.rows()).cells["twice"] == 8


def test_the_filter_and_drop_downs_grow(vtg, book):
    sheet = book["Videos"]
    sheet["N1"], sheet.auto_filter.ref = "status", "A1:N4"
    sheet.add_data_validation(DataValidation("list", formula1='"keep,cut"', sqref="N2:N4 P3"))
    book.save("sheet.xlsx")
    sheet = run(vtg)["Videos"]
    assert sheet.auto_filter.ref == "A1:N5" and b"$A$1:$N$5" in parts()["xl/workbook.xml"]
    assert [str(each.sqref) for each in sheet.data_validations.dataValidation] == ["N2:N5 P3"]


@pytest.mark.parametrize("has_totals", [False, True])
def test_the_table_grows(vtg, book, has_totals):
    sheet = book["Videos"]
    sheet["N1"] = "twice"
    sheet.add_table(table := Table(displayName="Clips", ref=f"A1:N{4 + has_totals}"))
    if has_totals:
        table.totalsRowCount, sheet["A5"], sheet["B5"] = 1, "Total", "=SUM(B2:B4)"
    book.save(io.BytesIO())  # That makes the table's columns.
    table.autoFilter.ref = "A1:N4"
    table.tableColumns[-1].calculatedColumnFormula = TableFormula(attr_text="Clips[duration]*2")
    book.save("sheet.xlsx")
    sheet = run(vtg)["Videos"]
    assert sheet.tables["Clips"].ref == f"A1:N{5 + has_totals}"
    assert sheet.tables["Clips"].autoFilter.ref == "A1:N5"
    assert (sheet["A5"].value, sheet["N5"].value) == ("footage/x.mp4", "=Clips[duration]*2")
    assert sheet["B6"].value == ("=SUM(B2:B5)" if has_totals else None)


def test_totals_move_down_and_what_refers_to_the_rows_follows(vtg, book):
    sheet, summary = book["Videos"], book.create_sheet("Summary")
    sheet["N1"], sheet["N4"], sheet["O4"] = "so far", "=SUM($B$2:B4)", "=B4/SUM(B$2:B$4)/$B$6"
    sheet["A6"], sheet["B6"], sheet["C6"] = "Total", "=SUM(B2:B4)", '=B6/60&"B6"&LOG10(Summary!B6)'
    sheet.merge_cells("C6:D6")
    summary["A1"] = "=SUM(Videos!B2:B4,B2:B4,[1]Videos!B6)+'Videos'!B6+SUM(Videos!B3:B4)"
    book.save("sheet.xlsx")
    listing, chain = "xl/_rels/workbook.xml.rels", "xl/calcChain.xml"
    link = b'<Relationship Id="c" Type="x/calcChain" Target="calcChain.xml"/></Relationships>'
    repack({listing: parts()[listing].replace(b"</Relationships>", link), chain: b"<calcChain/>"})
    write_video("footage/y.mp4", ["red"])
    sheet, summary = run(vtg)
    assert [cell.value for cell in sheet["A"]][4:] == [
        "footage/x.mp4",
        "footage/y.mp4",
        None,
        "Total",
    ]
    assert [sheet[at].value for at in ("N4", "O4", "B8", "C8")] == [
        "=SUM($B$2:B4)",
        "=B4/SUM(B$2:B$6)/$B$8",
        "=SUM(B2:B6)",
        '=B8/60&"B6"&LOG10(Summary!B6)',
    ]
    assert summary["A1"].value == (
        "=SUM(Videos!B2:B6,B2:B4,[1]Videos!B6)+'Videos'!B8+SUM(Videos!B3:B4)"
    )
    assert str(sheet.merged_cells) == "C8:D8"
    assert chain not in parts() and b"calcChain" not in parts()[listing]


def test_a_failed_file_that_is_renamed_leaves_no_gap(vtg, footage):
    (bad := Path("footage/a.mp4")).write_text("no video")
    vtg("analyze", footage, "--out=sheet.xlsx")
    bad.rename("footage/z.mp4")
    vtg("analyze", footage, "--out=sheet.xlsx")
    assert column("sheet.xlsx", "video") == [
        f"footage/{x}.mp4" for x in ("z", "blue", "green", "red")
    ]


def test_a_released_table_gains_the_new_columns(vtg, book):
    sheet = book["Videos"]
    for name in ("description", "language"):
        sheet.delete_cols([cell.value for cell in sheet[1]].index(name) + 1)
    sheet.add_table(Table(displayName="Clips", ref="A1:L4"))
    book.save("copy.xlsx")
    Path(".sheet.xlsx.vtg-catalogue").unlink()
    done = vtg("analyze", "footage", "--out=copy.xlsx")
    assert done.code == 0, done.err
    sheet = openpyxl.load_workbook("copy.xlsx")["Videos"]
    assert sheet.tables["Clips"].ref == "A1:N5" and sheet["N1"].font.bold
    assert sheet.tables["Clips"].column_names == [cell.value for cell in sheet[1]]


def test_new_rows_go_beside_what_was_filled_down_but_not_beside_a_note(vtg, book):
    sheet = book["Videos"]
    for row in range(2, 1001):
        sheet[f"N{row}"], sheet[f"O{row}"] = f"=B{row}/60", "to do"
    sheet["P5"] = "Call the client"
    book.save("sheet.xlsx")
    assert [cell.value for cell in run(vtg)["Videos"]["A"]][4:6] == [None, "footage/x.mp4"]


@pytest.mark.parametrize("name", ["Videos", "Main"])
def test_new_rows_do_not_go_to_a_copy_of_the_worksheet(vtg, book, name):
    copy = book.copy_worksheet(book["Videos"])
    book["Videos"].title = name
    book.move_sheet(copy, -(name == "Videos"))
    book.save("sheet.xlsx")
    book = run(vtg)
    assert (book[name].max_row, book[copy.title].max_row) == (5, 4)


@pytest.mark.parametrize("damage", ["cut", "password", "xml", "string"])
def test_a_workbook_that_cannot_be_read_is_left_alone(vtg, book, damage):
    path = Path("sheet.xlsx")
    if damage in ("cut", "password"):
        path.write_bytes(path.read_bytes()[:-99] if damage == "cut" else b"\xd0\xcf\x11\xe0" * 99)
    else:
        cell = b'<row r="9"><c t="s"><v>999</v></c></row></sheetData>'
        text = parts()[WORKSHEET]
        repack({WORKSHEET: text[:-9] if damage == "xml" else text.replace(b"</sheetData>", cell)})
    before = path.read_bytes()
    done = vtg("analyze", "footage", "--out=sheet.xlsx")
    assert done.code == 1 and "sheet.xlsx: not a readable xlsx workbook" in done.err
    assert path.read_bytes() == before


def test_cells_may_lack_their_addresses(vtg, book):
    book["Videos"]["K2"] = book["Videos"]["K3"] = book["Videos"]["K4"] = "en"
    book.save("sheet.xlsx")
    repack({WORKSHEET: re.sub(rb' r="\w+"', b"", parts()[WORKSHEET])})
    run(vtg)
    assert [row["title"] for row in read("sheet.xlsx")] == ["Blue", "Green", "Red", "Green"]
