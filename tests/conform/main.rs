//! Runs the built `conform` as its users do.

mod acp;
mod adapters;
#[cfg(unix)]
mod apps;
mod bugs;
mod client_rules;
mod command_line;
mod conduct;
mod desk;
#[cfg(unix)]
mod docs;
mod drift;
mod drift_hidden;
mod drift_values;
mod edit;
mod fake_process;
mod fake_programs;
mod fakes;
mod faults;
mod forms;
mod gate;
mod gate_clients;
mod histories;
mod history;
#[cfg(unix)]
mod hooks;
mod html;
mod init;
mod installer;
mod leftovers;
#[cfg(unix)]
mod live_client;
mod logs;
mod message_schema;
mod output_files;
#[cfg(unix)]
mod outputs;
mod portable;
mod promises;
mod proxy;
#[cfg(unix)]
mod proxy_on_unix;
mod real_cli;
mod releases;
mod replay;
#[cfg(unix)]
mod route;
mod scenario_driver;
mod scenario_files;
mod scripted_api;
mod scrub;
mod scrub_logs;
mod scrub_named;
mod scrub_shapes;
mod sdk;
#[cfg(unix)]
mod secrets;
mod settings_search;
mod shim;
mod show;
mod shrink;
mod subjects;
mod support;
#[cfg(unix)]
mod tutorial;
mod vary;
mod vary_real_cli;
mod verdicts;
mod wire;
mod wire_answers;
mod wire_ends;
mod wire_hangs;
mod wire_legal;
mod wire_lines;
mod wire_rules;
