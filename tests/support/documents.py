"""Small PDF and Word files, written byte by byte."""

import hashlib
import io
import zipfile


def pdf(*pages, locked=False):
    """Each page is its lines of text, or None for a picture."""
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "",
        "<< /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for lines in pages:
        drawn = "100 0 0 100 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
        if lines is not None:
            drawn = f"BT /F 12 Tf 14 TL 72 720 Td {' '.join(f'({x}) Tj T*' for x in lines)} ET"
        objects.append(f"<< /Length {len(drawn)} >>\nstream\n{drawn}\nendstream")
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {len(objects)} 0 R "
            "/Resources << /Font << /F 3 0 R >> >> >>"
        )
    kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
    objects[1] = f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>"
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    key = hashlib.sha256().hexdigest()
    lock = f"/ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{key}> /U <{key}> >>"
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R {lock * locked} >>\nstartxref\n{len(body)}"
    return f"{body}xref\n0 {size}\n{table}{trailer}\n%%EOF\n".encode("latin-1")


def docx(heading, paragraph, rows=()):
    def text(words, style=""):
        return f"<w:p>{style}<w:r><w:t>{words}</w:t></w:r></w:p>"

    cells = ("".join(f"<w:tc>{text(cell)}</w:tc>" for cell in row) for row in rows)
    body = text(heading, '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>') + text(paragraph)
    body += f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        document = f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document.xml", document)
    return file.getvalue()
