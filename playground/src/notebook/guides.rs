//! The guided notebooks. Each is `notebooks/NAME.js`, and is fetched when it is opened.

pub struct Guide {
    pub name: &'static str,
    pub title: &'static str,
    pub summary: &'static str,
}

pub const GUIDES: [Guide; 7] = [
    Guide {
        name: "concepts",
        title: "Tables that keep up",
        summary: "Updates, retractions and watermarks in five minutes",
    },
    Guide {
        name: "reducers",
        title: "Every reducer",
        summary: "What each one does when a row is taken back",
    },
    Guide {
        name: "functions",
        title: "Your own functions",
        summary: "Determinism, caching, async and a Wasm component",
    },
    Guide {
        name: "behaviors",
        title: "When is a window done?",
        summary: "Delays, cutoffs and events that come late",
    },
    Guide {
        name: "disorder",
        title: "Say what, not how",
        summary: "Rules against hand-kept state, and forgetting",
    },
    Guide {
        name: "dashboard",
        title: "A live dashboard",
        summary: "Traffic, latency and alerts at up to 100,000 a second",
    },
    Guide { name: "graph", title: "A changing graph", summary: "Shortest paths while roads open and close" },
];

/// The guide that follows a notebook. It goes by the title, which a reader's changed copy still has.
pub fn after(title: &str) -> Option<&'static Guide> {
    GUIDES.iter().skip_while(|guide| guide.title != title).nth(1)
}
