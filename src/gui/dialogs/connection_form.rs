//! The fields of a connection, section by section.

use eframe::egui::{Margin, Response, RichText, TextEdit, Ui};

use super::labelled_field;
use crate::flink::{Address, AddressError, Authentication, ConnectionOptions, SecretSource, Secrets, Target};
use crate::gui::kit::theme::Palette;
use crate::gui::kit::widgets::controls::{choice, field};
use crate::store::typed_path;

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    SignIn,
    Certificates,
    Network,
    Stacks,
    Actions,
}

#[derive(Clone, Default, PartialEq)]
pub struct Form {
    pub url: String,
    pub options: ConnectionOptions,
    pub secrets: Secrets,
    headers: String,
    shows_headers: bool,
    section: Section,
}

impl Form {
    pub fn of(target: Target) -> Self {
        let mut form = Self { url: target.address.to_string(), options: target.options, ..Self::default() };
        form.set_secrets(target.secrets);
        form
    }

    pub fn show_actions(&mut self) {
        self.section = Section::Actions;
    }

    pub fn set_secrets(&mut self, secrets: Secrets) {
        (self.headers, self.secrets) = (secrets.headers.join("\n"), secrets);
    }

    /// Without whatever the choices above it have switched off.
    pub fn target(&self) -> Result<Target, String> {
        let address: Address = self.url.parse().map_err(|error: AddressError| error.to_string())?;
        let (mut options, mut secrets) = (self.options.clone(), self.secrets.clone());
        for text in [&mut options.user, &mut options.secret_command, &mut options.proxy, &mut options.tunnel_command] {
            *text = text.trim().to_owned();
        }
        options.secret_variable = options.secret_variable.trim().trim_start_matches('$').to_owned();
        for file in [&mut options.ca_file, &mut options.client_certificate_file, &mut options.client_key_file] {
            let path = typed_path(file);
            *file = std::path::absolute(&path).unwrap_or(path).display().to_string();
        }
        if options.authentication == Authentication::None {
            options.secret_source = SecretSource::Typed;
            secrets.password_or_token.clear();
        }
        for (source, text) in [
            (SecretSource::Typed, &mut secrets.password_or_token),
            (SecretSource::Environment, &mut options.secret_variable),
            (SecretSource::Command, &mut options.secret_command),
        ] {
            if source != options.secret_source {
                text.clear();
            }
        }
        secrets.headers =
            self.headers.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect();
        Ok(Target::new(address, options, secrets)?)
    }

    pub fn sections(&mut self, ui: &mut Ui) {
        let options = &self.options;
        let sections = [
            (Section::SignIn, "Sign-in", options.authentication != Authentication::None || !self.headers.is_empty()),
            (
                Section::Certificates,
                "Certificates",
                options.skips_verification
                    || !options.ca_file.is_empty()
                    || !options.client_certificate_file.is_empty(),
            ),
            (Section::Network, "Proxy and tunnel", !options.proxy.is_empty() || !options.tunnel_command.is_empty()),
            (Section::Stacks, "Stacks", options.skips_flame_graphs || options.allows_thread_dumps),
            (Section::Actions, "Actions", options.allows_actions),
        ];
        ui.horizontal(|ui| {
            for (section, name, is_set) in sections {
                ui.selectable_value(
                    &mut self.section,
                    section,
                    format!("{name}{}", if is_set { " (set)" } else { "" }),
                );
            }
        });
        ui.vertical(|ui| {
            // The dialog is centred, so it would jump with each section's height.
            ui.set_min_height(206.0);
            match self.section {
                Section::SignIn => self.sign_in(ui),
                Section::Certificates => self.certificates(ui),
                Section::Network => self.network(ui),
                Section::Stacks => self.stacks(ui),
                Section::Actions => self.actions(ui),
            }
        });
    }

    fn sign_in(&mut self, ui: &mut Ui) {
        let options = &mut self.options;
        ui.horizontal(|ui| {
            let kinds = [Authentication::None, Authentication::Basic, Authentication::Bearer];
            choice(
                ui,
                "Authentication",
                "What the proxy in front of Flink asks for",
                &mut options.authentication,
                kinds,
                |kind| {
                    match kind {
                        Authentication::None => "No password or token",
                        Authentication::Basic => "User and password",
                        Authentication::Bearer => "Bearer token",
                    }
                    .to_owned()
                },
            );
            if options.authentication != Authentication::None {
                let sources = [SecretSource::Typed, SecretSource::Environment, SecretSource::Command];
                choice(
                    ui,
                    "Source of the secret",
                    "Where the password or the token comes from",
                    &mut options.secret_source,
                    sources,
                    |source| {
                        match source {
                            SecretSource::Typed => "Typed here",
                            SecretSource::Environment => "From an environment variable",
                            SecretSource::Command => "From a command",
                        }
                        .to_owned()
                    },
                );
            }
        });
        let mut secret = |ui: &mut Ui, options: &mut ConnectionOptions, name: &str| match options.secret_source {
            SecretSource::Typed => {
                masked_field(ui, name, &mut self.secrets.password_or_token).on_hover_text("Never written to a file.")
            }
            SecretSource::Environment => {
                labelled_field(ui, "Environment variable", "FLINK_TOKEN", &mut options.secret_variable)
                    .on_hover_text("Its name. It must be set where Barrierscope is started.")
            }
            SecretSource::Command => labelled_field(
                ui,
                "Command that prints it",
                "gcloud auth print-identity-token",
                &mut options.secret_command,
            )
            .on_hover_text("Run by your shell, and again whenever its result is refused."),
        };
        match options.authentication {
            Authentication::None => {}
            Authentication::Bearer => drop(secret(ui, options, "Token")),
            Authentication::Basic => ui.columns(2, |columns| {
                labelled_field(&mut columns[0], "User", "", &mut options.user)
                    .on_hover_text("The name for basic authentication.");
                secret(&mut columns[1], options, "Password");
            }),
        }

        let label = ui.label(RichText::new("Headers, one on each line").small().weak());
        if self.headers.is_empty() || self.shows_headers {
            self.shows_headers = true;
            let edit = TextEdit::multiline(&mut self.headers).hint_text("Cookie: session=…").desired_rows(2);
            ui.add(edit.margin(Margin::symmetric(8, 5)).desired_width(f32::INFINITY))
                .labelled_by(label.id)
                .on_hover_text("Sent to this host alone, and kept as secrets.");
        } else {
            let names: Vec<&str> = self.headers.lines().filter_map(|line| line.split(':').next()).collect();
            self.shows_headers =
                ui.button(format!("Show {}", names.join(", "))).on_hover_text("Their values may be secret.").clicked();
        }
    }

    fn certificates(&mut self, ui: &mut Ui) {
        let options = &mut self.options;
        labelled_field(ui, "Private CA", "Path of a PEM file", &mut options.ca_file)
            .on_hover_text("Trusted beside the system's authorities.");
        ui.columns(2, |columns| {
            labelled_field(
                &mut columns[0],
                "Client certificate",
                "Path of a PEM file",
                &mut options.client_certificate_file,
            )
            .on_hover_text("For a server that asks who you are.");
            labelled_field(
                &mut columns[1],
                "Client key",
                "Unless it is in the same file",
                &mut options.client_key_file,
            )
            .on_hover_text("The certificate's private key, in PEM and not encrypted.");
        });
        ui.checkbox(&mut options.skips_verification, "Do not verify the server's certificate")
            .on_hover_text("For a tunnel whose name does not match the certificate.");
        if options.skips_verification {
            ui.colored_label(Palette::of(ui).warning, "Anyone on the way can then read your credentials.");
        }
    }

    fn network(&mut self, ui: &mut Ui) {
        labelled_field(ui, "Proxy", "http://proxy:3128 or socks5h://localhost:1080", &mut self.options.proxy)
            .on_hover_text("With user:password@ if it wants them. When empty, HTTPS_PROXY and HTTP_PROXY apply.");
        labelled_field(
            ui,
            "Tunnel command",
            "kubectl port-forward svc/flink-rest 8081",
            &mut self.options.tunnel_command,
        )
        .on_hover_text("Run by your shell. It must stay in the foreground, and ask for nothing.");
        ui.weak("The command is started again when it dies, and ends when you quit. Give its local end as the URL.");
    }

    fn stacks(&mut self, ui: &mut Ui) {
        let mut takes_flame_graphs = !self.options.skips_flame_graphs;
        ui.checkbox(&mut takes_flame_graphs, "Take flame graphs of suspects during trouble");
        self.options.skips_flame_graphs = !takes_flame_graphs;
        ui.weak("Once or twice in an incident, where the cluster has rest.flamegraph.enabled: true.");
        ui.add_space(6.0);
        ui.checkbox(&mut self.options.allows_thread_dumps, "Take thread dumps of suspects without asking");
        ui.weak("A dump stops the JVM for about 0.2 s for each GiB of heap. While this is off, a finding offers them with \"Find out why\".");
    }

    fn actions(&mut self, ui: &mut Ui) {
        ui.checkbox(&mut self.options.allows_actions, "Allow actions").on_hover_text("Each one still asks first.");
        ui.weak("Trigger a checkpoint, take a savepoint, stop, cancel, and submit a JAR. While this is off, nothing but GET is sent to the cluster.");
    }
}

fn masked_field(ui: &mut Ui, label: &str, text: &mut String) -> Response {
    let label = ui.label(RichText::new(label).small().weak());
    ui.add(field(text).password(true).desired_width(f32::INFINITY)).labelled_by(label.id)
}
