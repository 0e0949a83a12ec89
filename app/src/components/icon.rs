use leptos::prelude::*;

const RING: &str = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Icon {
    Alert,
    ArrowDown,
    ArrowRight,
    ArrowUp,
    Bell,
    Check,
    Chevron,
    Close,
    Columns,
    Copy,
    Database,
    Download,
    Failed,
    Filter,
    Flag,
    History,
    Info,
    Key,
    Language,
    List,
    Merge,
    Moon,
    More,
    Passed,
    Pause,
    Pencil,
    Play,
    Plus,
    Pulse,
    Retry,
    Screen,
    Search,
    Settings,
    SignOut,
    Spinner,
    Sun,
    Table,
    Tasks,
    Topology,
    Trash,
    Upload,
    User,
    Users,
    Waiting,
}

impl Icon {
    /// An icon only adorns its word, so screen readers skip it.
    pub fn view(self) -> AnyView {
        let class = if self == Self::Spinner { "h-4 w-4 flex-none animate-spin" } else { "h-4 w-4 flex-none" };
        view! {
            <svg
                class=class
                viewBox="0 0 16 16"
                fill="none"
                stroke="currentColor"
                stroke-width="1.5"
                stroke-linecap="round"
                stroke-linejoin="round"
                aria-hidden="true"
            >
                <path d=self.strokes() />
            </svg>
        }
        .into_any()
    }

    fn strokes(self) -> String {
        let ringed = matches!(self, Self::Failed | Self::Info | Self::Language | Self::Passed | Self::Waiting);
        let strokes = match self {
            Self::Alert => "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01",
            Self::ArrowDown => "M8 3v10M4.5 9.5L8 13l3.5-3.5",
            Self::ArrowRight => "M3 8h10M9.5 4.5L13 8l-3.5 3.5",
            Self::ArrowUp => "M8 13V3M4.5 6.5L8 3l3.5 3.5",
            Self::Bell => "M2.5 11.5h11L12 9.5v-3a4 4 0 0 0-8 0v3zM6.8 13.8h2.4",
            Self::Check => "M3.5 8.5l3 3l6-7",
            Self::Chevron => "M6 4l4 4l-4 4",
            Self::Close => "M4 4l8 8M12 4l-8 8",
            Self::Columns => "M2.5 3h11v10h-11zM6.2 3v10M9.8 3v10",
            Self::Copy => "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
            Self::Database => "M3 4a5 2 0 0 0 10 0a5 2 0 0 0-10 0v8a5 2 0 0 0 10 0V4M3 8a5 2 0 0 0 10 0",
            Self::Download => "M8 2.5V10M5 7.5l3 3l3-3M2.5 13.5h11",
            Self::Failed => "M6 6l4 4M10 6l-4 4",
            Self::Filter => "M2 3h12L9.5 8.5V13l-3-1.5v-3z",
            Self::Flag => "M3.5 14V2.5h9l-2 3l2 3h-9",
            Self::History => "M2.7 9.3A5.5 5.5 0 1 0 3.5 4.9M3 2v3.3h3.3M8 5.5v3l2 1",
            Self::Info => "M8 7.5V11M8 5.2v.01",
            Self::Key => "M5 8a2.75 2.75 0 1 0 0 5.5A2.75 2.75 0 0 0 5 8M7 8.8l6.3-6.3M11 4.8l2 2",
            Self::Language => "M1.75 8h12.5M8 1.75c-3.5 3.5-3.5 9 0 12.5c3.5-3.5 3.5-9 0-12.5",
            Self::List => "M5.5 4h8M5.5 8h8M5.5 12h8M2.5 4v.01M2.5 8v.01M2.5 12v.01",
            Self::Merge => "M2 3.5h2L8 8l-4 4.5H2M8 8h6M11.5 5.5L14 8l-2.5 2.5",
            Self::Moon => "M13.5 9.5A5.75 5.75 0 1 1 6.5 2.5a5 5 0 0 0 7 7",
            Self::More => {
                "M2.6 8a.4.4 0 1 0 .8 0a.4.4 0 0 0-.8 0M7.6 8a.4.4 0 1 0 .8 0a.4.4 0 0 0-.8 0\
                 M12.6 8a.4.4 0 1 0 .8 0a.4.4 0 0 0-.8 0"
            }
            Self::Passed => "M5.3 8.2l1.9 1.9l3.5-4",
            Self::Pause => "M5.5 3.5v9M10.5 3.5v9",
            Self::Pencil => "M2.5 13.5l.7-3.2l7.8-7.8l2.5 2.5l-7.8 7.8z",
            Self::Play => "M4.5 3l8 5l-8 5z",
            Self::Plus => "M8 3v10M3 8h10",
            Self::Pulse => "M1.5 8h3l2-4.5l3 9l2-4.5h3",
            Self::Retry => "M13.3 9.3A5.5 5.5 0 1 1 12.5 4.9M13 2v3.3H9.7",
            Self::Screen => "M2 3h12v8H2zM8 11v2.5M5.5 13.5h5",
            Self::Search => "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.3 10.3l3.2 3.2",
            Self::Settings => "M2 4.5h7M12 4.5h2M2 11.5h2M7 11.5h7M9 3h3v3H9zM4 10h3v3H4z",
            Self::SignOut => "M6.5 2.5h-4v11h4M6.5 8H14M11 5l3 3l-3 3",
            Self::Spinner => "M8 2a6 6 0 1 1-6 6",
            Self::Sun => {
                "M8 5.5a2.5 2.5 0 1 0 0 5a2.5 2.5 0 0 0 0-5M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1\
                 M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7"
            }
            Self::Table => "M2.5 3h11v10h-11zM2.5 6.5h11M6.5 6.5V13",
            Self::Tasks => "M2.5 5h11l-2.5-2.5M13.5 11h-11L5 13.5",
            Self::Topology => "M1.5 6h4v4h-4zM10.5 2h4v4h-4zM10.5 10h4v4h-4zM5.5 8H8M10.5 4H8v8h2.5",
            Self::Trash => "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
            Self::Upload => "M8 10.5V3M5 5.5l3-3l3 3M2.5 13.5h11",
            Self::User => "M8 2.5a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 0 0 0-5.5M3 13.8c.5-4.7 9.5-4.7 10 0",
            Self::Users => {
                "M6 3a2.4 2.4 0 1 0 0 4.8A2.4 2.4 0 0 0 6 3M1.5 13.3c.4-4.2 8.6-4.2 9 0M10.8 3.2a2.4 2.4 0 0 1 0 4.4M12.3 10.3c1.2.5 2 1.5 2.2 3"
            }
            Self::Waiting => "M8 5v3l2 1.2",
        };
        format!("{}{strokes}", if ringed { RING } else { "" })
    }
}
