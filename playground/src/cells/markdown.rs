//! Markdown as elements. No markup is ever made, so HTML in the text stays text, and nothing is fetched.

use pulldown_cmark::{Event, Options, Parser, Tag};
use yew::prelude::*;
use yew::virtual_dom::VTag;

/// Deeper elements add no level, so that no text can exhaust the stack.
const MAX_DEPTH: usize = 32;

pub fn render(text: &str) -> Html {
    let (mut open, mut children): (Vec<(Tag, Vec<Html>)>, Vec<Html>) = (Vec::new(), Vec::new());
    let mut too_deep = 0;
    for event in Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Start(_) if open.len() == MAX_DEPTH => too_deep += 1,
            Event::End(_) if too_deep > 0 => too_deep -= 1,
            Event::Start(tag) => open.push((tag, std::mem::take(&mut children))),
            Event::End(_) => {
                let Some((tag, siblings)) = open.pop() else { continue };
                let mut parent = element(&tag);
                parent.add_children(std::mem::replace(&mut children, siblings));
                children.push(parent.into());
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                children.push(text.to_string().into())
            }
            Event::Code(code) => children.push(html! { <code>{code.to_string()}</code> }),
            Event::SoftBreak => children.push(" ".into()),
            Event::HardBreak => children.push(html! { <br /> }),
            Event::Rule => children.push(html! { <hr /> }),
            _ => {}
        }
    }
    children.into_iter().collect()
}

fn element(tag: &Tag) -> VTag {
    let mut element = match tag {
        Tag::Paragraph | Tag::HtmlBlock => VTag::new("p"),
        Tag::Heading { level, .. } => VTag::new(level.to_string()),
        Tag::BlockQuote(_) => VTag::new("blockquote"),
        Tag::CodeBlock(_) => VTag::new("pre"),
        Tag::List(first) => VTag::new(if first.is_some() { "ol" } else { "ul" }),
        Tag::Item => VTag::new("li"),
        Tag::Table(_) => VTag::new("table"),
        Tag::TableHead | Tag::TableRow => VTag::new("tr"),
        Tag::TableCell => VTag::new("td"),
        Tag::Emphasis => VTag::new("em"),
        Tag::Strong => VTag::new("strong"),
        Tag::Strikethrough => VTag::new("del"),
        Tag::Link { .. } => VTag::new("a"),
        _ => VTag::new("span"),
    };
    match tag {
        Tag::List(Some(first)) => element.add_attribute("start", first.to_string()),
        Tag::Link { dest_url, .. } if dest_url.starts_with("#guide=") => {
            element.add_attribute("href", dest_url.to_string())
        }
        Tag::Link { dest_url, .. } if dest_url.starts_with("https://") || dest_url.starts_with("http://") => {
            element.add_attribute("href", dest_url.to_string());
            element.add_attribute("target", "_blank");
            element.add_attribute("rel", "noreferrer");
        }
        _ => {}
    }
    element
}
