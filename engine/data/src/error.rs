//! The one error type: a message for the user, and the pipeline's line where it is known.

use std::fmt;
use std::sync::Arc;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    /// As `file:line`.
    pub site: Option<Arc<str>>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), site: None }
    }

    /// Names the pipeline's line, unless a more exact one is named already.
    pub fn at(mut self, site: &Arc<str>) -> Self {
        if !site.is_empty() {
            self.site.get_or_insert_with(|| site.clone());
        }
        self
    }

    /// Puts `context` before the message.
    pub fn within(mut self, context: impl fmt::Display) -> Self {
        self.message = format!("{context}: {}", self.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.site.iter().try_for_each(|site| write!(f, " (at {site})"))
    }
}

impl std::error::Error for Error {}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::new(message)
    }
}

/// Returns an [`Error`] with a formatted message.
#[macro_export]
macro_rules! bail {
    ($($message:tt)*) => { return Err($crate::Error::new(format!($($message)*))) };
}

/// The end of a message about an unknown name: the nearest valid one, or else what there is.
pub fn nearest<'a>(name: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 20;
    let valid: Vec<&str> = valid.into_iter().collect();
    let fold = |text: &str| text.to_lowercase().replace('_', "");
    let distance = |other: &str| strsim::osa_distance(&fold(name), &fold(other));
    match valid.iter().min_by_key(|other| distance(other)) {
        None => "there are none".into(),
        Some(best) if distance(best) <= (name.len() / 3).max(1) => format!("did you mean \"{best}\"?"),
        _ if valid.len() > LISTED => format!("there are {}, …", valid[..LISTED].join(", ")),
        _ => format!("there are {}", valid.join(", ")),
    }
}
