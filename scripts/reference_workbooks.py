#!/usr/bin/env python3
"""Writes the workbooks in ml/formats/testdata/workbooks with openpyxl and XlsxWriter. Each records its library in its title."""

import datetime
from pathlib import Path

import openpyxl
import xlsxwriter

OUTPUT_DIRECTORY = Path(__file__).resolve().parent.parent / "ml/formats/testdata/workbooks"


def write_lab_workbook() -> None:
    """Writes a sheet of notes, a hidden sheet, and a formatted table at B4 below a title."""
    with xlsxwriter.Workbook(OUTPUT_DIRECTORY / "lab.xlsx") as book:
        book.set_properties({"title": f"XlsxWriter {xlsxwriter.__version__}"})
        book.add_worksheet("Notes").write_row("A1", ["Version", 2])
        sheet = book.add_worksheet("Plate 1")
        hidden_sheet = book.add_worksheet("Lookup")
        hidden_sheet.write_column("A1", [1, 2, 3, 4])
        hidden_sheet.hide()
        date, percent, money = (book.add_format({"num_format": code}) for code in ("d mmm yyyy", "0%", '#,##0 "days";(#,##0)'))
        sheet.merge_range("B1:H2", "Assay results")
        sheet.write_row("B4", ["sample", "kind", "day", "yield\n(share)", "cost", "ratio", "dose", "passed"])
        sheet.merge_range("C5:C6", "control")
        sheet.merge_range("C7:C8", "treated")
        for i, (share, cost, dose) in enumerate([(0.125, 1234.5678, "1.5"), (0.3, -20.25, "0.25"), (0.07, 0.1, " 3"), (1, 7, "2")]):
            row = 4 + i
            sheet.write_string(row, 1, f"00{i}")
            sheet.write_datetime(row, 3, datetime.date(2024, 2, 1 + i), date)
            sheet.write_number(row, 4, share, percent)
            sheet.write_number(row, 5, cost, money)
            sheet.write_formula(row, 6, f"=1/{i}", None, 1 / i if i else "#DIV/0!")
            sheet.write_string(row, 7, dose)
            sheet.write_boolean(row, 8, i % 2 == 0)
        sheet.set_row(6, options={"hidden": True})
        sheet.write_blank("K900", None, money)


def write_uncomputed_workbooks() -> None:
    rows = [["a", "b"], [1.5, "=2*A2"], [2.5, "=2*A3"]]
    with xlsxwriter.Workbook(OUTPUT_DIRECTORY / "uncomputed-xlsxwriter.xlsx") as book:
        book.set_properties({"title": f"XlsxWriter {xlsxwriter.__version__}"})
        sheet = book.add_worksheet()
        for i, row in enumerate(rows):
            sheet.write_row(i, 0, row)
    other_book = openpyxl.Workbook()
    other_book.properties.title = f"openpyxl {openpyxl.__version__}"
    for row in rows:
        other_book.active.append(row)
    other_book.save(OUTPUT_DIRECTORY / "uncomputed-openpyxl.xlsx")


if __name__ == "__main__":
    OUTPUT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    write_lab_workbook()
    write_uncomputed_workbooks()
