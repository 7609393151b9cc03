//! Well-known text (WKT), versions 1 and 2, as a tree of nodes.

use proj4wkt::parser::{self, Attribute, Processor};
use std::io;

/// Text nested deeper than this is refused, since the parser recurses. Real systems reach about 8.
const MAX_DEPTH: usize = 32;

/// A keyword, and the numbers and nodes in its brackets.
pub struct Node<'a> {
    keyword: &'a str,
    /// The text from the keyword on.
    onwards: &'a str,
    pub numbers: Vec<f64>,
    pub children: Vec<Node<'a>>,
}

impl<'a> Node<'a> {
    /// The outermost nodes of `text` as the children of a nameless one, up to the first that is damaged or too deep.
    /// ESRI writes a vertical system as a second, after the horizontal one.
    pub fn parse(mut text: &'a str) -> Self {
        let mut children = Vec::new();
        while let Some((source, rest)) = split_first_node(text)
            && let Ok(node) = parser::parse(source, &TreeBuilder { source })
        {
            children.push(node);
            text = rest;
        }
        Self { keyword: "", onwards: "", numbers: Vec::new(), children }
    }

    pub fn is(&self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(self.keyword))
    }

    /// The first node within it that has one of `keywords`. A `TARGETCRS` is passed over: it is only somewhere that the
    /// coordinates could be taken to.
    pub fn find(&self, keywords: &[&str]) -> Option<&Self> {
        let mut children = self.children.iter().filter(|child| !child.is(&["TARGETCRS"]));
        children.find_map(|child| if child.is(keywords) { Some(child) } else { child.find(keywords) })
    }

    /// The node as it was written.
    pub fn source(&self) -> &'a str {
        split_first_node(self.onwards).map_or("", |(source, _)| source)
    }
}

/// The first keyword with its brackets, and what follows. There is none if they do not close, or nest too deeply.
fn split_first_node(text: &str) -> Option<(&str, &str)> {
    let open = text.find('[')?;
    let start = text[..open].trim_end().trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').len();
    let mut depth = 0;
    let mut quoted = false;
    for (index, byte) in text.bytes().enumerate().skip(open) {
        match byte {
            b'"' => quoted = !quoted,
            b'[' if !quoted => depth += 1,
            b']' if !quoted => depth -= 1,
            _ => {}
        }
        if depth > MAX_DEPTH {
            return None;
        }
        if depth == 0 {
            return Some((&text[start..=index], &text[index + 1..]));
        }
    }
    None
}

struct TreeBuilder<'a> {
    source: &'a str,
}

impl<'a> Processor<'a> for TreeBuilder<'a> {
    /// It never fails, but the parser takes only an error that it can convert.
    type Err = io::Error;
    type Output = Node<'a>;

    fn process<I>(&self, keyword: &'a str, _depth: usize, attributes: I) -> io::Result<Node<'a>>
    where
        I: Iterator<Item = Attribute<'a, Node<'a>>>,
    {
        // The parser gives no positions, but each keyword is a slice of the source.
        let offset = keyword.as_ptr().addr() - self.source.as_ptr().addr();
        let mut node = Node { keyword, onwards: &self.source[offset..], numbers: Vec::new(), children: Vec::new() };
        for attribute in attributes {
            match attribute {
                Attribute::Number(number) => node.numbers.extend(number.parse::<f64>().ok()),
                Attribute::Keyword(_, child) => node.children.push(child),
                Attribute::Quoted(_) | Attribute::Label(_) => {}
            }
        }
        Ok(node)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_and_keywords_in_a_name_are_only_text() {
        let root = Node::parse(r#"A["UNIT[""x"",9]]", b [ "c", 2.5e1 ] ],D[1]"#);
        assert!(root.find(&["UNIT"]).is_none());
        let inner = root.find(&["B"]).unwrap();
        assert_eq!(inner.numbers, [25.0]);
        assert_eq!(inner.source(), r#"b [ "c", 2.5e1 ]"#);
        assert_eq!(root.children.len(), 2);
    }

    #[test]
    fn deep_nesting_is_refused() {
        let nodes = |depth: usize| Node::parse(&format!("{}1{}", "A[".repeat(depth), "]".repeat(depth))).children.len();
        assert_eq!([MAX_DEPTH, MAX_DEPTH + 1, 100_000].map(nodes), [1, 0, 0]);
    }
}
