shared:
  TZ: Asia/Singapore
  DOORS_URL: https://doors.internal.example.com
  SMS_URL: https://sms.example.com/v2/messages

api:
  replicas: 3
  env:
    LISTEN: ":8080"
    DB_MAX_CONNS: "20"

jobs:
  replicas: 1
  env:
    DB_MAX_CONNS: "4"
    HOLD_DAYS: "3"
    USAGE_HOUR: "1"
    RETURNS_HOUR: "11"
