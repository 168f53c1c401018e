"""Q-learning for any control task: double DQN for one agent; IQL, VDN and QMIX for a team."""
