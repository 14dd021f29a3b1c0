//! MediaWiki's headings, links, lists and emphasis as HTML, which still has to be sanitised.
//! Templates are left as they are written.

use quick_xml::escape::escape;

use crate::title;

/// A link's end is looked for this far, so that a line of brackets takes linear time.
const LINK_LIMIT_BYTES: usize = 1000;

pub(super) fn to_html(text: &str) -> String {
    let (mut html, mut lists) = (String::new(), "");
    let (mut in_paragraph, mut open_templates) = (false, 0);
    let list_tags = |mark| match mark {
        b'*' => ("<ul><li>", "</li></ul>"),
        b'#' => ("<ol><li>", "</li></ol>"),
        _ => ("<dl><dd>", "</dd></dl>"),
    };
    for line in text.lines().map(str::trim_end).chain([""]) {
        if open_templates > 0 && !line.is_empty() {
            html.push_str("<br>");
            inline(line, &mut open_templates, &mut html);
            continue;
        }
        open_templates = 0;
        let is_redirect =
            line.get(..9).is_some_and(|start| start.eq_ignore_ascii_case("#redirect"));
        let item = if is_redirect { line } else { line.trim_start_matches(['*', '#', ':', ';']) };
        let marks = &line[..line.len() - item.len()];
        let level = (1..=6).rev().find(|level| {
            let fence = &"======"[..*level];
            line.len() > 2 * level && line.starts_with(fence) && line.ends_with(fence)
        });
        let is_prose = !line.is_empty() && marks.is_empty() && level.is_none() && line != "----";
        if in_paragraph && !is_prose {
            html.push_str("</p>");
        }
        let kept = lists.bytes().zip(marks.bytes()).take_while(|(a, b)| a == b).count();
        html.extend(lists[kept..].bytes().rev().map(|mark| list_tags(mark).1));
        if let Some(mark) = marks.bytes().last().filter(|_| kept == marks.len()) {
            html.push_str(if matches!(mark, b'*' | b'#') { "</li><li>" } else { "</dd><dd>" });
        }
        html.extend(marks[kept..].bytes().map(|mark| list_tags(mark).0));
        if let Some(level) = level {
            html.push_str(&format!("<h{level}>"));
            inline(line[level..line.len() - level].trim(), &mut open_templates, &mut html);
            html.push_str(&format!("</h{level}>"));
        } else if line == "----" {
            html.push_str("<hr>");
        } else {
            if is_prose {
                html.push_str(if in_paragraph { "\n" } else { "<p>" });
            }
            inline(item.trim_start(), &mut open_templates, &mut html);
        }
        (lists, in_paragraph) = (marks, is_prose);
    }
    html
}

/// What lies between `open`, at the start of `text`, and `close`; and what follows.
fn enclosed<'a>(text: &'a str, open: &str, close: &str) -> Option<(&'a str, &'a str)> {
    let text = text.strip_prefix(open)?;
    let end = text[..text.floor_char_boundary(LINK_LIMIT_BYTES)].find(close)?;
    Some((&text[..end], &text[end + close.len()..]))
}

fn inline(mut rest: &str, open_templates: &mut usize, html: &mut String) {
    let (mut bold, mut italic) = (false, false);
    let toggle = |is_on: &mut bool, [start, end]: [&'static str; 2]| {
        *is_on = !*is_on;
        if *is_on { start } else { end }
    };
    while let Some(first) = rest.chars().next() {
        let mut next = &rest[first.len_utf8()..];
        if let Some(brace) = ["{{", "}}"].into_iter().find(|brace| rest.starts_with(brace)) {
            *open_templates =
                open_templates.saturating_add_signed(if brace == "{{" { 1 } else { -1 });
            html.push_str(brace);
            next = &rest[2..];
        } else if *open_templates > 0 {
            html.push_str(&escape(&rest[..first.len_utf8()]));
        } else if let Some((literal, after)) = enclosed(rest, "<nowiki>", "</nowiki>") {
            html.push_str(&escape(literal));
            next = after;
        } else if let Some((link, after)) =
            enclosed(rest, "[[", "]]").filter(|it| !it.0.contains("[["))
        {
            let label = link.rsplit('|').next().unwrap_or(link).replace("''", "");
            html.push_str(&format!("<a href=\"{}\">{label}</a>", title::link(&target(link))));
            next = after;
        } else if let Some((link, after)) =
            enclosed(rest, "[", "]").filter(|it| it.0.starts_with("http"))
        {
            let (url, label) = link.split_once(' ').unwrap_or((link, link));
            html.push_str(&format!("<a href=\"{}\">{label}</a>", escape(url)));
            next = after;
        } else if let Some(after) = rest.strip_prefix("'''") {
            html.push_str(toggle(&mut bold, ["<b>", "</b>"]));
            next = after;
        } else if let Some(after) = rest.strip_prefix("''") {
            html.push_str(toggle(&mut italic, ["<i>", "</i>"]));
            next = after;
        } else {
            html.push(first);
        }
        rest = next;
    }
    html.extend([italic.then_some("</i>"), bold.then_some("</b>")].into_iter().flatten());
}

/// MediaWiki starts titles with a capital, and takes an underscore for a space.
fn target(link: &str) -> String {
    let name = link.split(['|', '#']).next().unwrap_or(link).replace('_', " ");
    let mut letters = name.trim().trim_start_matches(':').chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub(super) fn links(text: &str) -> Vec<String> {
    let inner = text.split("[[").skip(1).filter_map(|rest| rest.split_once("]]"));
    inner.map(|(link, _)| target(link)).collect()
}
