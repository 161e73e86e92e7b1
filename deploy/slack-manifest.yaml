# Paste this at https://api.slack.com/apps: Create New App, From a manifest. docs/slack.md has the steps.
display_information:
  name: Relay
  description: An incident-response teammate
features:
  bot_user:
    display_name: Relay
    always_online: true
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  slash_commands:
    - command: /relay
      description: Declare and run incidents
      usage_hint: declare sev2 TITLE, list, status, help
      should_escape: true
      # url: https://relay.example.com/slack/events
  shortcuts:
    - name: Declare an incident
      type: global
      callback_id: declare
      description: Open the form
    - name: Declare from this
      type: message
      callback_id: declare_from_message
      description: Declare an incident from this message
oauth_config:
  # For Sign in with Slack on the board, fill in redirect_urls and user. docs/board.md has the steps.
  # redirect_urls: [https://relay.example.com/sign-in/slack/callback]
  scopes:
    # user: [openid, email, profile]
    bot:
      - app_mentions:read  # The mention that invites Relay to a channel
      - channels:history  # Messages where Relay is a member
      - groups:history
      - im:history
      - mpim:history
      - channels:read  # Who can read a conversation
      - groups:read
      - im:read
      - mpim:read
      - channels:manage  # An incident's channel. Without it, a thread
      - groups:write  # A private incident's
      - pins:write  # Its status message
      - commands  # /relay and the shortcuts
      - chat:write
      - files:read  # Screenshots and snippets
      - files:write  # Charts. Without it, they are text
      - im:write  # Starting a DM
      - reactions:write
      - users:read  # Names, and who is a guest
      - users:read.email  # Finding a person by address
settings:
  socket_mode_enabled: true  # For the Events API: false, and fill in the three url lines.
  event_subscriptions:
    # request_url: https://relay.example.com/slack/events
    bot_events:
      - app_home_opened
      - app_mention
      - message.channels
      - message.groups
      - message.im
      - message.mpim
      - channel_shared
      - member_joined_channel
      - member_left_channel
      - team_join
      - user_change
  interactivity:
    is_enabled: true
    # request_url: https://relay.example.com/slack/events
  token_rotation_enabled: false
