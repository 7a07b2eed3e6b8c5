import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tolka.documents.formats import translate_document, translate_html
from tolka.documents.html_syntax import scan
from tolka.translation.results import Translation


def fragment(text, translate):
    return translate_html(text, translate, "de", "hsb").text


def test_all_but_the_text_stays_byte_for_byte(shout):
    page = """<!DOCTYPE html>\r
<HTML lang={lang}><head><title>{0}</title><meta name=description content={quoted}>
<style>p > b {{ content: "<p>kein Text" }}</style><script>if (a<b) say("<p>hallo")</script></head>
<body><!-- <p>alt</p> -->
  <P CLASS = 'a>b'>
     {0} <a href="?a=1&b=2" title={quoted}>{0}</a> {0} <code>ls <i>-l</i></code>.
  <p translate=no>Marke<p>{0} <span class="x notranslate">Name</span>
  <pre>bleibt  so</pre><img src=a.png alt={quoted}/><td>&copy;&nbsp;2020
  <input type=submit value={quoted}><input type=submit name=a value=los><svg><text>ab</text></svg>
"""
    source = page.format("haus", quoted="'haus'", lang="de")
    assert fragment(source, shout) == page.format("HAUS", quoted='"HAUS"', lang='"hsb"')


def test_a_sentence_is_whole_across_tags_entities_and_source_lines(mirror):
    source = '<p><span>Das gr&uuml;</span>ne\n   <a href="x">Haus</a><sup>1</sup> ist<br>neu.</p>'
    found = lxml.html.fromstring(fragment(source, mirror))
    assert mirror.sentences == ["Das grüne Haus ist neu."]
    assert found.find("a").text == "Unhf"
    assert found.find("a").getnext().text == "1"
    assert len(found.findall(".//br")) == 1


def test_the_links_of_a_menu_are_translated_apart(mirror):
    fragment('<a href="a">Start</a> | <a href="b">Unser Team</a>', mirror)
    assert mirror.sentences == ["Start", "Unser Team"]


def test_the_description_of_a_linked_picture_is_translated(shout):
    assert fragment('<a href=x><img alt="haus"></a>', shout) == '<a href=x><img alt="HAUS"></a>'


def test_what_the_model_writes_stays_text():
    text = "\"><b onclick='x'> & </title>"
    found = fragment("<p title=ab>cd</p>", lambda texts: [Translation(text) for _ in texts])
    paragraph = lxml.html.fromstring(found)
    assert (paragraph.text, dict(paragraph.attrib), len(paragraph)) == (text, {"title": text}, 0)


@pytest.mark.parametrize(
    ("head", "charset"),
    [('<meta charset="iso-8859-1">', "cp1252"), ("<meta charset=utf-8>", "utf-8"), ("", "ascii")],
)
def test_a_page_keeps_its_charset(head, charset):
    data = f"{head}<p>Tür</p>".encode(charset, "xmlcharrefreplace")

    def model(texts):
        return [Translation({"Tür": "dźěłó"}[text]) for text in texts]

    found = translate_document(data, "a.html", model, "de", "hsb").data
    assert lxml.html.document_fromstring(found).findtext(".//p") == "dźěłó"


PARTS = ["<", ">", "</", "a", "p", " ", "=", '"', "'", "<!--", "-->", "<script>", "&", "/", "<b>"]


@given(st.lists(st.sampled_from([*PARTS, "<code>", " title", "<sup>", "\n"]), max_size=25))
def test_broken_markup_is_scanned_whole_and_never_fails(shout, parts):
    text = "".join(parts)
    assert "".join(piece.raw for piece in scan(text)) == text
    assert fragment(text, lambda texts: list(map(Translation, texts))) == text
    assert fragment(text, shout).count("<b>") <= text.count("<b>")
