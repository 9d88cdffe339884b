//! The strings of a column, end to end in one buffer.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Texts {
    text: String,
    /// String `i` is `text[offsets[i]..offsets[i + 1]]`.
    offsets: Vec<usize>,
}

impl Default for Texts {
    fn default() -> Self {
        Self::with_capacity(0, 0)
    }
}

impl Texts {
    pub fn with_capacity(strings: usize, bytes: usize) -> Self {
        let mut offsets = Vec::with_capacity(strings + 1);
        offsets.push(0);
        Self { text: String::with_capacity(bytes), offsets }
    }

    /// Takes a whole buffer, if `offsets` start at 0, end at its end, and cut it between characters.
    pub fn from_parts(text: String, offsets: Vec<usize>) -> Option<Self> {
        let spans = offsets.first() == Some(&0) && offsets.last() == Some(&text.len()) && offsets.is_sorted();
        let whole = text.is_ascii() || offsets.iter().all(|&at| text.is_char_boundary(at));
        (spans && whole).then_some(Self { text, offsets })
    }

    pub fn parts(&self) -> (&str, &[usize]) {
        (&self.text, &self.offsets)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, row: usize) -> &str {
        &self.text[self.offsets[row]..self.offsets[row + 1]]
    }

    #[inline]
    pub fn bytes(&self, row: usize) -> &[u8] {
        &self.text.as_bytes()[self.offsets[row]..self.offsets[row + 1]]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.offsets.windows(2).map(|span| &self.text[span[0]..span[1]])
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        self.push_with(|buffer| buffer.push_str(text));
    }

    /// Adds the string that `write` appends to the buffer.
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut String)) {
        write(&mut self.text);
        self.offsets.push(self.text.len());
    }

    pub fn append(&mut self, other: &Texts) {
        let base = self.text.len();
        self.text.push_str(&other.text);
        self.offsets.extend(other.offsets[1..].iter().map(|offset| base + offset));
    }
}

impl<'a> FromIterator<&'a str> for Texts {
    fn from_iter<I: IntoIterator<Item = &'a str>>(strings: I) -> Self {
        let strings = strings.into_iter();
        let mut texts = Texts::with_capacity(strings.size_hint().0, 8 * strings.size_hint().0);
        strings.for_each(|text| texts.push(text));
        texts
    }
}
